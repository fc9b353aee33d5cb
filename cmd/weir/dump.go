package main

import (
	"bufio"
	"strings"

	"github.com/spf13/cobra"
)

func newDump() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "dump",
		Short: "Print a server's present definitions as SQL",
		Long: "The statements make the same roles, schemas and objects on an empty server. They hold no rows, and no password of a role.\n" +
			"A psql variable, such as :'shop_password', stands for each secret.",
		Example: `  weir dump --url postgres://root@localhost:4566/dev > schema.sql
  psql -h other -p 4566 -v ON_ERROR_STOP=1 -v shop_password="$SHOP_PASSWORD" -f schema.sql`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := connect(cmd.Context(), url, nil)
			if err != nil {
				return err
			}
			defer conn.Close(cmd.Context())
			result := conn.ExecParams(cmd.Context(), "SHOW CREATE ALL", nil, nil, nil, nil).Read()
			if result.Err != nil {
				return remoteError(result.Err)
			}
			// The writer keeps its first error for Flush.
			out := bufio.NewWriter(cmd.OutOrStdout())
			var lastWasLong bool
			for i, row := range result.Rows {
				statement := string(row[1])
				long := strings.Contains(statement, "\n")
				if i > 0 && (long || lastWasLong) {
					_ = out.WriteByte('\n')
				}
				_, _ = out.WriteString(statement + ";\n")
				lastWasLong = long
			}
			return out.Flush()
		},
	}
	registerURL(cmd.Flags(), &url)
	return cmd
}
