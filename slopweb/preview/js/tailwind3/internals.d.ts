// Tailwind 3 ships no types for its own modules.
declare module "tailwindcss/lib/*";
