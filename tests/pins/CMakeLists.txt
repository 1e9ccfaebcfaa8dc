carom_pytest(pin_rules)
