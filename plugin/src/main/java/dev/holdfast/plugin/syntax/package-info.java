/**
 * Parses JSON, YAML and TOML into one tree with line numbers, and reads typed fields from it.
 *
 * <p>May use {@code model} and the common module.
 */
package dev.holdfast.plugin.syntax;
