add_gpu_suite(device decode_test.cu encode_test.cu expand_test.cu large_test.cu launch_test.cu thrust_test.cu)
target_link_libraries(device_test PRIVATE streak::device)
