"""Users' databases, behind the Source port."""
