# The gamma Gibbs rule is inline, so the models need its header and no library of tourstop's.
add_library(example-models STATIC)
ts_add_folders(example-models models)
target_include_directories(example-models PUBLIC ${PROJECT_SOURCE_DIR}/transport/include)
target_link_libraries(example-models PUBLIC m)
