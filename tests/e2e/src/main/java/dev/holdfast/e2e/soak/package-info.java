/** The random faults and the checks that scripts/soak runs. */
package dev.holdfast.e2e.soak;
