import type { Config } from "tailwindcss";
import { fontFamily } from "tailwindcss/defaultTheme";
import plugin from "tailwindcss/plugin";
import typography from "@tailwindcss/typography";
import { brand } from "./theme/brand";

export default {
  darkMode: ["class"],
  content: ["./index.html", "./src/**/*.{ts,tsx}"],
  prefix: "",
  safelist: [{ pattern: /^text-(red|green)-700$/ }],
  theme: {
    container: { center: true, padding: "2rem", screens: { "2xl": "1400px" } },
    extend: {
      fontFamily: { display: ["Georgia", ...fontFamily.serif] },
      colors: {
        brand,
        border: "hsl(var(--border))",
        primary: { DEFAULT: "hsl(var(--primary))", foreground: "hsl(var(--on-primary))" },
        ink: ({ opacityValue }) => `rgba(20, 30, 40, ${opacityValue ?? 1})`,
      },
      borderRadius: { lg: "var(--radius)" },
      boxShadow: ({ theme }) => ({ glow: `0 0 12px ${theme("colors.brand.DEFAULT")}` }),
    },
  },
  plugins: [
    require("tailwindcss-animate"),
    typography({ className: "story" }),
    plugin(({ addUtilities, addVariant, matchUtilities, theme }) => {
      addUtilities({ ".spaced": { letterSpacing: theme("spacing[1.5]") } });
      addVariant("second", "&:nth-child(2)");
      matchUtilities({ nudge: (value) => ({ marginLeft: value }) }, { values: theme("spacing") });
    }),
  ],
} satisfies Config;
