"""Where memory is kept, behind the Store port."""
