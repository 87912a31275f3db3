/* Distribution functions, with no global state. */
#ifndef TS_CORE_SPECIAL_H
#define TS_CORE_SPECIAL_H

double ts_log_gamma(double x);
double ts_normal_quantile(double p);
/* Within 0.0005, for p strictly between 0 and 1, and several times as fast. */
double ts_normal_quantile_roughly(double p);
/* The regularised incomplete beta function I_x(a, b), and its inverse in x. */
double ts_beta_cdf(double x, double a, double b);
double ts_beta_quantile(double p, double a, double b);
/* The regularised upper incomplete gamma function Q(shape, x). */
double ts_gamma_tail(double shape, double x);
/* The t with P(T > t) = alpha. */
double ts_student_critical(double alpha, double degrees);

/* The half width, in standard errors, of the asymptotic confidence sequence of Waudby-Smith et al.
   (2021) that ever misses on one side with chance alpha, at `size` effective draws or tours. */
double ts_sequence_critical(double alpha, double size);

#endif
