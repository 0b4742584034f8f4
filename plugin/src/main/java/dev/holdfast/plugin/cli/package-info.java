/**
 * Turns the command line into a command, and prints the report of {@code check}.
 *
 * <p>May use {@code config}, {@code family}, {@code family.generic}, {@code host}, {@code
 * inventory}, {@code model} and the common module.
 */
package dev.holdfast.plugin.cli;
