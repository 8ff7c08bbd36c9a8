"""Template matching on the image gradient, with a template that is learned from the image."""
