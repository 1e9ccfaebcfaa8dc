find_package(Threads REQUIRED)
carom_layer(player)
target_link_libraries(carom_player PUBLIC carom_timeline carom_render Threads::Threads)
set_target_properties(carom_player PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
