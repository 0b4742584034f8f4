/** The benchmark that scripts/bench runs. */
package dev.holdfast.e2e.bench;
