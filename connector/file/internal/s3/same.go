package s3

// SameBucket reports whether two sets of options are known to name one bucket.
func SameBucket(a, b map[string]string) bool {
	return a[optionBucket] == b[optionBucket] && a[optionEndpoint] == b[optionEndpoint]
}

// BucketName returns that of the bucket which some options name.
func BucketName(options map[string]string) string { return options[optionBucket] }
