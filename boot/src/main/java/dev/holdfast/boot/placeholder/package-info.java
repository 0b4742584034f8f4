/**
 * Serves a resource in its plugin's place until that plugin has registered.
 *
 * <p>May use {@code plan} and the common module.
 */
package dev.holdfast.boot.placeholder;
