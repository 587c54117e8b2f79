"""Other people's humanoid rigs, as livetrack's."""
