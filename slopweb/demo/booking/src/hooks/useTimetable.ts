import { useCallback, useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { supabase } from "@/integrations/supabase/client";
import type { Tables } from "@/integrations/supabase/types";

/** `bookings` has only the visitor's own, as the database shows no other. */
export type YogaClass = Tables<"classes"> & { bookings: { user_id: string }[] };

const FULL = "23514";
const BOOKED_ALREADY = "23505";

export function useTimetable(userId?: string) {
  const [classes, setClasses] = useState<YogaClass[]>();
  const [hasFailed, setFailed] = useState(false);
  const latest = useRef(0);

  const load = useCallback(async () => {
    const mine = ++latest.current;
    const { data, error } = await supabase
      .from("classes")
      .select("*, bookings(user_id)")
      .gte("starts_at", new Date().toISOString())
      .order("starts_at");
    if (mine !== latest.current) return;
    setFailed(Boolean(error));
    if (data) setClasses(data);
  }, []);

  useEffect(() => {
    load();
    const channel = supabase
      .channel(`timetable-${userId}-${Math.random()}`)
      .on("postgres_changes", { event: "*", schema: "public", table: "classes" }, load)
      .subscribe((status) => status === "SUBSCRIBED" && load());
    return () => void supabase.removeChannel(channel);
  }, [load, userId]);

  async function book(classId: number) {
    const { error } = await supabase.from("bookings").insert({ class_id: classId });
    if (error?.code === FULL) toast.error("Someone has just taken the last place.");
    else if (error && error.code !== BOOKED_ALREADY) toast.error(`Not booked: ${error.message}`);
    await load();
  }

  async function cancel(classId: number) {
    const { error } = await supabase.from("bookings").delete().eq("class_id", classId);
    if (error) toast.error(`Not cancelled: ${error.message}`);
    await load();
  }

  return { classes, hasFailed, load, book, cancel };
}
