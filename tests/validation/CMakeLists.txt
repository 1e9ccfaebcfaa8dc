if(TARGET carom)
    carom_pytest(validation_verdicts CAROM=$<TARGET_FILE:carom> PYTHONPATH=${PROJECT_SOURCE_DIR}/validation)
endif()
