/** The entry points of scripts/demo and scripts/upgrade. */
package dev.holdfast.e2e;
