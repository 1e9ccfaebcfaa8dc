carom_layer(collision)
