"""The one resolver: every change to a space's memory is made through its work."""
