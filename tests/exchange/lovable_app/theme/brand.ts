import colors from "tailwindcss/colors";

export const brand: Record<string, string> = { DEFAULT: colors.amber[600], soft: colors.amber[100] };
