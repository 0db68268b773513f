create table profiles (id uuid primary key references auth.users on delete cascade, name text);
create function on_sign_up() returns trigger language plpgsql security definer as $$
begin
  if new.email like '%@refused.example' then raise 'Not that domain'; end if;
  insert into public.profiles values (new.id, new.raw_user_meta_data ->> 'name');
  return new;
end $$;
create trigger on_sign_up after insert on auth.users for each row execute function on_sign_up();

create function claims() returns jsonb language sql as 'select auth.jwt()';

-- For the tests, with the secret key.
create function mail(address text) returns table (body text) language sql as
  'select body from slopweb.outbox where recipient = address order by id desc';
create function run(statement text) returns void language plpgsql as 'begin execute statement; end';
