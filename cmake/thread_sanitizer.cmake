# Instruments the engine with ThreadSanitizer, and gives its loops threads that the sanitizer can follow. The other
# layers and the wide vector code compile as usual, so that a compiler cache can supply them.
foreach(part parallel collision collision_baseline sim sim_baseline)
    target_compile_options(carom_${part} PRIVATE -fsanitize=thread -O1 -g1)
endforeach()
target_compile_definitions(carom_parallel PRIVATE CAROM_THREAD_SANITIZER)
target_link_options(carom_parallel INTERFACE -fsanitize=thread)
