/**
 * Writes logs as one line of text or JSON for each record.
 *
 * <p>May use {@code process} and {@code text}.
 */
package dev.holdfast.common.log;
