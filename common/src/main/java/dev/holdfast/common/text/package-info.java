/**
 * JSON, and the quoting of users' text in messages.
 *
 * <p>May use no other package of this module.
 */
package dev.holdfast.common.text;
