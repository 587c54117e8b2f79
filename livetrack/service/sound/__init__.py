"""Sound in and out: microphones, LTC and playback. The library is loaded only when one of them is used."""
