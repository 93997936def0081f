"""The Formula 1 sample, built from F1DB (github.com/f1db/f1db, CC BY 4.0)."""
