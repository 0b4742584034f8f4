/** Serves a resource in its plugin's place until that plugin has registered. */
package dev.holdfast.boot.placeholder;
