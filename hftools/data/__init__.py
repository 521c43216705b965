"""Files and Hub data sets as a DatasetDict; labels, splits, augmentation and the sample."""
