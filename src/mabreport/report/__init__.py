"""From results to the files of a results folder. `folder.results_folder` is the way in."""
