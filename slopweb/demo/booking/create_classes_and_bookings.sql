create table classes (
  id bigint generated always as identity primary key,
  title text not null,
  teacher text not null,
  starts_at timestamptz not null,
  places int not null default 12,
  taken int not null default 0,
  constraint has_room check (taken <= places)
);

create table bookings (
  class_id bigint not null references classes on delete cascade,
  user_id uuid not null default auth.uid() references auth.users on delete cascade,
  email text default auth.email(),
  booked_at timestamptz not null default now(),
  primary key (class_id, user_id)
);

alter table classes enable row level security;
alter table bookings enable row level security;
create policy "Anyone sees the timetable" on classes for select using (true);
create policy "People see their own" on bookings for select using (user_id = auth.uid());
create policy "People book for themselves" on bookings for insert
  with check (user_id = auth.uid() and email = auth.email());
create policy "People cancel their own" on bookings for delete using (user_id = auth.uid());

create function count_booking() returns trigger
language plpgsql security definer set search_path = public as $$
begin
  update classes set taken = taken + 1 where id = new.class_id;
  update classes set taken = taken - 1 where id = old.class_id;
  return null;
end $$;
create trigger count_booking after insert or delete or update of class_id on bookings
  for each row execute function count_booking();

alter publication supabase_realtime add table classes;

insert into classes (title, teacher, starts_at, places) values
  ('Sunrise Flow', 'Mira', current_date + interval '1 day 7:00', 12),
  ('Slow Yin', 'Jonas', current_date + interval '1 day 18:30', 10),
  ('Strong Vinyasa', 'Mira', current_date + interval '2 days 12:15', 14),
  ('First Steps', 'Asha', current_date + interval '3 days 17:00', 8),
  ('Deep Rest', 'Jonas', current_date + interval '4 days 19:30', 12);
