import { Switch as Primitive } from "radix-ui";
import type { ComponentProps } from "react";
import { cn } from "@/lib/utils";

export function Switch({ className, ...props }: ComponentProps<typeof Primitive.Root>) {
  return (
    <Primitive.Root
      className={cn(
        "h-6 w-10 shrink-0 rounded-full bg-input p-0.5 transition disabled:opacity-50 aria-checked:bg-primary",
        className,
      )}
      {...props}
    >
      <Primitive.Thumb className="block size-5 rounded-full bg-card shadow-sm transition data-[state=checked]:translate-x-4" />
    </Primitive.Root>
  );
}
