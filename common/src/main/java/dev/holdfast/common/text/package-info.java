/** JSON, and the quoting of users' text in messages. */
package dev.holdfast.common.text;
