// What the user chose last. A tab keeps its own choice, and a new tab starts with the latest.

export const recall = (name) => sessionStorage.getItem(name) ?? localStorage.getItem(name) ?? "";

export function remember(name, value) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(name, value);
}
