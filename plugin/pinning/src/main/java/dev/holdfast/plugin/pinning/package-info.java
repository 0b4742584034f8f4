/** Pins containers to the CPUs of their pools. It is loaded only with HOLDFAST_CPU_PINNING. */
package dev.holdfast.plugin.pinning;
