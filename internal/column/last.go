package column

// EndsInNull says whether the last row of a buffer, which is not a union, is null.
func (b *Buffer) EndsInNull() bool {
	row := b.Len - 1
	return b.Shape == Null || row>>3 < len(b.nulls) && b.nulls[row>>3]>>(row&7)&1 != 0
}
