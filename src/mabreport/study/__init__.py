"""From a study file to a `model.Study`. `load.load_study` is the way in."""
