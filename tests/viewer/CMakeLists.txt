carom_pytest(window CAROM=$<TARGET_FILE:carom> PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts)
