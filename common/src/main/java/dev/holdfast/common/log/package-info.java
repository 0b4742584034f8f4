/** Writes logs as one line of text or JSON for each record. */
package dev.holdfast.common.log;
