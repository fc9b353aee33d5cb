package main

import (
	"bytes"
	"encoding/binary"
	"go/types"
	"log"
	"sync"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"golang.org/x/tools/go/packages"
)

// declarations is the scope of package jsonscan, from which the sizes and offsets of its structs are taken.
var declarations = sync.OnceValue(func() *types.Scope {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes | packages.NeedSyntax}, ".")
	if err != nil {
		log.Fatal(err)
	}
	return loaded[0].Types.Scope()
})

func sizeOf(typeName string) int64 {
	return gotypes.Sizes.Sizeof(declarations().Lookup(typeName).Type())
}

// field returns a field of the struct that a register points to. The path leads through the structs within it.
func field(pointer reg.Register, typeName string, path ...string) operand.Mem {
	at := operand.Mem{Base: pointer}
	t := declarations().Lookup(typeName).Type()
	for _, name := range path {
		found, index, _ := types.LookupFieldOrMethod(t, true, declarations().Lookup(typeName).Pkg(), name)
		if len(index) != 1 {
			log.Fatalf("%s has no field %s", t, name)
		}
		at, t = at.Offset(int(gotypes.Sizes.Offsetsof(fieldsOf(t))[index[0]])), found.Type()
	}
	return at
}

// memory returns where a component is.
func memory(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

// constant declares read-only bytes, whose count is a multiple of eight.
func constant(name string, data []byte) operand.Mem {
	at := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < len(data); i += 8 {
		build.DATA(i, operand.U64(binary.LittleEndian.Uint64(data[i:])))
	}
	return at
}

// repeated declares a block that is filled with a pattern.
func repeated(name string, pattern ...byte) operand.Mem {
	return constant(name, bytes.Repeat(pattern, blockBytes/len(pattern)))
}
