//! Sinew in a Bevy 0.20 app.
