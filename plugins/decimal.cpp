#include <fast_float/fast_float.h>
