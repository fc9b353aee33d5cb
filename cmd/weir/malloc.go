package main

// Pebble takes its blocks from C's allocator. The GNU one gives each thread an arena, which
// keeps what was freed in it, so that together they come to hold many times the block cache.
// A constructor sets one arena for all, before Go's runtime starts its threads.
//
// It also has large blocks, which hold wide rows, mapped one by one and unmapped when they are freed.
// By default the allocator takes them from the arena once it has seen a few, where they leave large holes.

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
__attribute__((constructor)) static void tuneAllocator(void) {
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
}
#endif
*/
import "C"
