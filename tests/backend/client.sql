create table profiles (id uuid primary key references auth.users on delete cascade, name text);
create function on_sign_up() returns trigger language plpgsql security definer as $$
begin
  insert into public.profiles values (new.id, new.raw_user_meta_data ->> 'name');
  return new;
end $$;
create trigger on_sign_up after insert on auth.users for each row execute function on_sign_up();

create table authors (id serial primary key, name text unique not null, born int);
create table books (id serial primary key, author_id int references authors, title text);
insert into authors (name) values ('Ada'), ('Bo');
insert into books (author_id, title) values (1, 'One'), (1, 'Two');

create type mood as enum ('calm', 'glad');
create table kinds (
  price numeric(10, 2), big bigint, at timestamptz, local timestamp, day date, clock time,
  prices numeric[], bigs bigint[], ats timestamptz[], tags text[], mood mood, moods mood[],
  doc jsonb, bytes bytea, span interval, ratio float8, embedding vector(2)
);
insert into kinds values (
  12.5, 7, '2026-12-26 06:39:03+00', '2026-12-26 06:39:03.5', '2026-12-26', '06:39', '{1.50}', '{8}',
  '{2026-12-26 06:39:03+00}', '{a,"b c"}', 'calm', '{glad}', '{"a": [1]}', '\x01ff', '1 day', 0.5, '[1,2]'
);
create function kind_rows() returns setof kinds language sql as 'select * from kinds';
create function total() returns numeric language sql as 'select 12.50';
create function moment() returns timestamptz language sql as 'select at from kinds';
create function add(a int, b int default 1) returns int language sql as 'select a + b';
create function whoami() returns text language sql as $$ select auth.role() || ' ' || coalesce(auth.email(), '') $$;

create table revoked (secret text);
revoke all on revoked from anon, authenticated;

create table diary (id serial primary key, user_id uuid default auth.uid(), room int, body text, hidden text);
alter table diary enable row level security;
create policy own on diary using (user_id = auth.uid());
revoke select on diary from anon, authenticated;
grant select (id, user_id, room, body) on diary to authenticated;
create table wall (id serial primary key, body text);
alter table wall replica identity full;
alter publication supabase_realtime add table diary, wall;

insert into storage.buckets (id, name, public, file_size_limit) values
  ('open', 'open', true, 1000), ('own', 'own', false, null);
create policy own_folder on storage.objects to authenticated
  using ((storage.foldername(name))[1] = auth.uid()::text);

create function mail() returns table (body text) language sql as 'select body from slopweb.outbox';
