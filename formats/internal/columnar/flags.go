package columnar

// Squeeze keeps the values whose flag is 1, in place. Nil flags keep all.
func Squeeze[T any](values []T, flags []byte) []T {
	if flags == nil {
		return values
	}
	kept := 0
	for i, flag := range flags[:len(values)] {
		values[kept] = values[i]
		kept += int(flag)
	}
	return values[:kept]
}
