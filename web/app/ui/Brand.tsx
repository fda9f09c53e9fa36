import logo from "./logo.svg";

export function Brand() {
  return (
    <span className="brand">
      <img src={logo} alt="" />
      Tributary
    </span>
  );
}
