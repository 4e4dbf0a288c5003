// A button that copies a link. Over plain HTTP, which a shared app often is, there is no navigator.clipboard.
export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button");
  button.textContent = "Copy the link";
  button.onclick = () => {
    const field = Object.assign(document.createElement("textarea"), { value: data });
    button.after(field);
    field.select();
    button.textContent = document.execCommand("copy") ? "Copied" : "Select the link and copy it";
    field.remove();
    button.focus();
  };
}
