"""Sound in and out: microphones, LTC, cues and playback. The library is loaded only when one is used."""
