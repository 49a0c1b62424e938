//go:build !purego

package frame

import "golang.org/x/sys/cpu"

var hasKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// matchKernel is matchSlowly, for the fields that it has set.
//
//go:noescape
func matchKernel(m *matcher, from, to int)

// encodeKernel is encodeSlowly.
//
//go:noescape
func encodeKernel(t *tables, out []byte, sequences []sequence)

// codeKernel is codeSlowly.
//
//go:noescape
func codeKernel(c *code, w *bitWriter, out, src []byte)
