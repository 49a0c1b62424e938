package orc

import (
	"fmt"
	"regexp"
	"strings"
)

// The numbers by which writers name themselves.
const (
	javaWriter = 0
	cppWriter  = 1

	// strataWriter is far from the numbers that Apache hands out in turn. Its readers take a
	// writer that they do not know to be free of the old faults.
	strataWriter = 0x5354
)

// The versions of the Java writer that mended something. Every other writer starts at utcStatistics.
const (
	trueMaxima     = 1 // HIVE-8732
	utf8Blooms     = 3 // HIVE-12055
	utcStatistics  = 6 // ORC-135
	decimal64Fixed = 7 // ORC-517
)

// An origin is the program that wrote a file, which decides what of its indexes can be believed.
type origin struct {
	id, version int64
	software    string
}

func (o origin) String() string {
	names := []string{"ORC Java", "ORC C++", "Presto", "Scritchley Go", "Trino", "cuDF"}
	name := fmt.Sprintf("writer %d", o.id)
	switch {
	case o.isStrata():
		return o.software
	case o.id >= 0 && o.id < int64(len(names)):
		name = names[o.id]
	}
	return strings.TrimSpace(name + " " + o.software)
}

func (o origin) isStrata() bool { return o.id == strataWriter }

// keepsWholeStrings says whether a minimum or maximum is a value. Trino shortens them unmarked.
func (o origin) keepsWholeStrings() bool {
	return o.id == javaWriter || o.id == cppWriter || o.isStrata()
}

func (o origin) hasWrongDecimalBounds(precision int32) bool {
	return o.id == javaWriter && o.version >= utcStatistics && o.version < decimal64Fixed && precision <= maxDigits64
}

// hasWrongBlooms recognises the C++ releases whose integer hash shifted without sign (ORC-1024).
func (o origin) hasWrongBlooms() bool {
	if o.id != cppWriter {
		return false
	}
	wrong, _ := regexp.MatchString(`^(|1\.6\.(\d|1[01])|1\.7\.0)(-|$)`, o.software)
	return wrong
}
