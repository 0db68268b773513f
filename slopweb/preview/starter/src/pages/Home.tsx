export default function Home() {
  return (
    <main className="grid min-h-dvh place-items-center p-6">
      <h1 className="text-muted-foreground">Your app will appear here.</h1>
    </main>
  );
}
