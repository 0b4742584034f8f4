/** Exclusive and shared CPU pools, from the config of CPU-Pooler. */
package dev.holdfast.plugin.family.cpu;
